// Lists the range indexes, including those that back a uniqueness constraint.
// Parameters: none.
// Result: name, label, properties, state, is_unique.
CYPHER 5
SHOW RANGE INDEXES
YIELD name, labelsOrTypes, properties, state, owningConstraint
RETURN name, labelsOrTypes[0] AS label, properties, state,
       owningConstraint IS NOT NULL AS is_unique
