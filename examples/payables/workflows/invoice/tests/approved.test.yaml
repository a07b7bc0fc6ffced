title: An invoice is paid only after its approval
description: The invoice matches its order, so it waits for a person.
variables: { key: invoices/NF-2207.pdf, invoice: scratchpad/NF-2207.pdf }
workspace:
  scratchpad/NF-2207.pdf: { from: fixtures/NF-2207.pdf }
steps:
  - send: Check this invoice.
  - parked: { channel: decision, state: approve }
  - notCalledTool: { name: append_file }
  - decide: { to: pay }
  - succeeded: true
  - calledTool: { name: append_file }
