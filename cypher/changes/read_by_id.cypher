// Reads those of some entries of the change log that are still there.
// Parameters: $ids, their element ids.
// Result: keys, as JSON.
CYPHER 5
UNWIND $ids AS id
MATCH (entry)
WHERE elementId(entry) = id
WITH properties(entry)._keys AS keys
WHERE keys IS NOT NULL
RETURN keys
