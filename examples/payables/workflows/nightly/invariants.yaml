# This binds the sessions that the batch starts, and they share the total.
- { tool: append_file, limit: { max: 500, per: day } }
