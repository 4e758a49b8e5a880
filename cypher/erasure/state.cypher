// What the graph remembers of erasures as a whole.
// Parameters: none.
// Result: edges, how many PLAYS edges they have removed; searched_at and first_searched_at, when
//   housekeeping last and first went through the staging store for erased users; searched_for, how
//   many had been erased at the last time. Those three may be null.
CYPHER 5
OPTIONAL MATCH (erasures:PlayGraphMeta {name: 'erasures'})
RETURN coalesce(erasures._edges, 0) AS edges, erasures._searched_at AS searched_at,
       erasures._first_searched_at AS first_searched_at, erasures._searched_for AS searched_for
