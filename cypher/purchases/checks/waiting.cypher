// Finds the users and products that await phase 2, less the users who were written just now.
// Parameters: $since; $limit.
// Result: offender_count; offenders, each {user_id, product_id}.
CYPHER 5
CALL () {
  MATCH (u:StaleShopper)
  WHERE NOT coalesce(u.last_updated_at > $since, false)
  RETURN {user_id: u.user_id, product_id: null} AS offender
  UNION ALL
  MATCH (p:StaleProduct)
  RETURN {user_id: null, product_id: p.product_id} AS offender
}
RETURN count(*) AS offender_count, collect(offender)[..$limit] AS offenders
