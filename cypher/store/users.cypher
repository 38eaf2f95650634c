// name: by_handle
MATCH (u:User) WHERE toLower(u.handle) = $handle RETURN u.id AS id
