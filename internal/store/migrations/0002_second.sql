-- Nodes of the format before keep running during an upgrade, so every column added to an older table has a default.

-- The last write that proved the store takes writes.
ALTER TABLE state ADD COLUMN probed_at BIGINT NOT NULL DEFAULT 0;

-- Each person's agents have names of their own. label is the name, and name only keeps the rows apart.
ALTER TABLE automations ADD COLUMN label TEXT NOT NULL DEFAULT '';
UPDATE automations SET label = name;
UPDATE automations SET name = name || '@' || owner_id WHERE owner_id <> '';
CREATE INDEX automations_by_label ON automations (workspace_id, label);

ALTER TABLE tokens ADD COLUMN kept_by TEXT NOT NULL DEFAULT '';
ALTER TABLE members ADD COLUMN locked_at BIGINT NOT NULL DEFAULT 0;

-- An account that one workspace made does not own its address in the others.
DROP INDEX people_by_email;
CREATE INDEX people_by_email ON people (email) WHERE email <> '';

CREATE TABLE people_groups (
  workspace_id TEXT NOT NULL REFERENCES workspaces,
  name TEXT NOT NULL,
  issuer TEXT NOT NULL,
  PRIMARY KEY (workspace_id, name)
);

CREATE TABLE group_members (
  workspace_id TEXT NOT NULL,
  group_name TEXT NOT NULL,
  email TEXT NOT NULL,
  PRIMARY KEY (workspace_id, group_name, email),
  FOREIGN KEY (workspace_id, group_name) REFERENCES people_groups ON DELETE CASCADE
);
CREATE INDEX group_members_by_email ON group_members (workspace_id, email);

ALTER TABLE projects ADD COLUMN given_id TEXT NOT NULL DEFAULT '';
