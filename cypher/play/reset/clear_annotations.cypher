// Forgets what events have said of some pairs. What a person has corrected stays, and applies again
// when the events do. Their users are locked.
// Parameters: $pairs, each [app_id, user_id].
// Result: none.
CYPHER 5
UNWIND $pairs AS pair
MATCH (a:PlayAnnotation {user_id: pair[1], app_id: pair[0]})
USING INDEX SEEK a:PlayAnnotation(user_id, app_id)
REMOVE a.completed_at, a.reversed_at, a.reason, a.points, a.reversed_points, a._reversals
WITH a WHERE NOT coalesce(a.made_at > datetime.fromepochmillis(0), false)
DELETE a
