title: Each PDF is started
description: The case works on a copy of Storage, and its starts are not real.
workspace:
  invoices/late.pdf: The batch does not read it.
  invoices/notes.txt: Not an invoice.
steps:
  - send: Run the batch.
  - succeeded: true
  - reply: { includes: Each new invoice }
