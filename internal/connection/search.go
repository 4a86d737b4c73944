package connection

// SearchWords are the names of the connection's service, and what else people call it.
func (c *Connection) SearchWords() (service string, keywords []string) {
	if c.connector == nil {
		return "", nil
	}
	if !c.connector.Catalog {
		return c.Connector, c.connector.Keywords
	}
	return c.Connector + " " + c.connector.Title, c.connector.Keywords
}
