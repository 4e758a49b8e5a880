// The points that some users have earned in all their games.
// Parameters: $user_ids.
// Result: user_id and points, for those who play.
CYPHER 5
MATCH (user:User)-[plays:PLAYS]->(:Game)
WHERE user.user_id IN $user_ids
RETURN user.user_id AS user_id, sum(plays.total_points) AS points
