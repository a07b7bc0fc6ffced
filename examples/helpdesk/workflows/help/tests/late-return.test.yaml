title: A late return waits for a person
description: The agent makes no exception by itself.
steps:
  - send: Can I return a helmet after 40 days?
  - parked: { channel: decision, state: exception }
  - decide: { to: tell }
  - succeeded: true
