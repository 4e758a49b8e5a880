// Whose data the graph holds, so that demo traffic stays out of a graph that someone filled.
// Parameters: $prefixes, with one of which every made-up user's id starts.
// Result: one row: has_demo_users, has_other_users.
CYPHER 5
RETURN
  EXISTS {
    MATCH (user:User) WHERE any(prefix IN $prefixes WHERE user.user_id STARTS WITH prefix)
  } AS has_demo_users,
  EXISTS {
    MATCH (user:User) WHERE none(prefix IN $prefixes WHERE toString(user.user_id) STARTS WITH prefix)
  } AS has_other_users
