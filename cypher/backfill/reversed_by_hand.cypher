// The points of some users that a person has reversed, and no event.
// Parameters: $user_ids.
// Result: user_id and points, for those who have any.
CYPHER 5
UNWIND $user_ids AS user_id
WITH DISTINCT user_id
MATCH (a:PlayAnnotation {user_id: user_id})
WHERE a.app_id IS NOT NULL AND a.by_hand_at IS NOT NULL AND (a.reversed_at IS NULL OR a.reversed_points IS NOT NULL)
RETURN user_id, sum(a.points - coalesce(a.reversed_points, 0)) AS points
