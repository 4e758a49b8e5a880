// Notes that newer lines repeat what products and retailers are described as. One that has been
// described otherwise since it was read is left alone, and so is a product that could now give its
// category another spelling. A write to the node would wait for every transaction that is giving it
// an edge, so the times go on a product's IN_CATEGORY, and on a node beside a retailer.
// Parameters: $products, each [product_id, [name, its rank, brand, category], the times of name,
//   brand and category]; $retailers, each [retailer_id, venue_type, its time]; $keys, for the
//   change log. Times are epoch milliseconds.
// Result: product_ids and retailer_ids, those that are now up to date.
CYPHER 5
MERGE (marker:PlayGraphMeta {name: 'purchases'})
SET marker._lock = true
REMOVE marker._lock
CREATE (:PlayGraphMeta:PlayGraphNewChange {_keys: $keys})
WITH marker
CALL (marker) {
  UNWIND $products AS product
  MATCH (p:Product {product_id: product[0]})-[link:IN_CATEGORY]->(c)
  USING INDEX SEEK p:Product(product_id)
  WITH p, link, c, product, product[2] AS at,
       coalesce(link._repeated_at_ms, [p._name_at_ms, p._brand_at_ms, p._category_at_ms]) AS stored
  WHERE [p.name, p._name_rank, p.brand, p.category] = product[1]
    AND (at[2] <= stored[2] OR c.name = p.category)
  SET link._repeated_at_ms = [i IN [0, 1, 2] | CASE WHEN stored[i] > at[i] THEN stored[i] ELSE at[i] END]
  RETURN collect(product[0]) AS product_ids
}
CALL (marker) {
  UNWIND $retailers AS retailer
  MATCH (t:Retailer {retailer_id: retailer[0]})
  WHERE t.venue_type = retailer[1] AND t._venue_at_ms IS NOT NULL
  MERGE (repeats:PlayGraphMeta {name: 'repeats/retailer/' + retailer[0]})
  WITH repeats, retailer, coalesce(repeats._venue_at_ms, t._venue_at_ms) AS stored
  SET repeats._venue_at_ms = CASE WHEN stored > retailer[2] THEN stored ELSE retailer[2] END
  RETURN collect(retailer[0]) AS retailer_ids
}
RETURN product_ids, retailer_ids
