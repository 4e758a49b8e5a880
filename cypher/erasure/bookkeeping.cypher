// A page of the bookkeeping nodes of one kind, with what tells whose id they may hold.
// Parameters: $prefix, of their names; $after, the last name of the page before, or ''; $limit.
// Result: name, in order; after, where a walk stands; for a backfilled day with an example of a
//   reason, that reason as quoted, the owner of its row and quoted_at, when it was loaded.
CYPHER 5
MATCH (note:PlayGraphMeta)
WHERE note.name STARTS WITH $prefix AND note.name > $after
RETURN note.name AS name, note._after AS after, note.first_owner AS owner, note.first_reason AS quoted,
       CASE WHEN note.first_reason IS NOT NULL THEN note.loaded_at END AS quoted_at
ORDER BY note.name
LIMIT $limit
