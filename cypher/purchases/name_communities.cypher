// Names the categories' communities after them.
// Parameters: $category_ids.
// Result: none.
CYPHER 5
UNWIND $category_ids AS id
MATCH (c:Category {category_id: id})
WITH c, 'COMM_' + id + '_' AS prefix
MATCH (m:Community)
WHERE m.community_id STARTS WITH prefix AND m.community_id = prefix + coalesce(m.zip_code, '')
SET m.primary_category = c.name,
    m.name = c.name + ' Shoppers - ' + coalesce(m.zip_code, '')
