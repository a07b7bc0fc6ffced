-- What a tenant token reads. Tokens from before this column get the narrow view.
ALTER TABLE tenant_tokens ADD COLUMN tenant_view TEXT NOT NULL DEFAULT 'conversation';

-- A JSON object that says, for a kit's variables that serve MCP headers, whether machines get them.
ALTER TABLE kits ADD COLUMN in_machines TEXT NOT NULL DEFAULT '{}';
