// Picks the old-form products that no longer have a buyer.
// Parameters: $twins, each [old id, UUID].
// Result: old and twin, element ids; uuid.
CYPHER 5
UNWIND $twins AS ids
MATCH (old:Product {product_id: ids[0]}), (twin:Product {product_id: ids[1]})
WHERE NOT EXISTS { (old)<-[:PURCHASED]-(:User) }
RETURN elementId(old) AS old, elementId(twin) AS twin, ids[1] AS uuid
