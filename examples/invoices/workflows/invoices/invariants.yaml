# What must stay true however workflow.yaml is edited. `archmax verify` proves it, and the engine enforces it.

# One approval orders one payment.
- tool: '{write,edit,copy,move}_file'
  paths: payments/**
  onlyAfter: { state: approve, edge: approve }
  maxCalls: 1

# Only one state writes to suppliers.
- { tool: '{write,edit,copy,move}_file', paths: outbox/**, onlyIn: [query] }

# The records stay.
- { tool: remove_file, never: true }
