// Whose data the graph holds, so that demo traffic stays out of a graph that someone filled.
// Parameters: $prefix, with which every made-up user's id starts.
// Result: one row: has_demo_users, has_other_users.
CYPHER 5
RETURN
  EXISTS { MATCH (user:User) WHERE user.user_id STARTS WITH $prefix } AS has_demo_users,
  EXISTS { MATCH (user:User) WHERE NOT toString(user.user_id) STARTS WITH $prefix } AS has_other_users
