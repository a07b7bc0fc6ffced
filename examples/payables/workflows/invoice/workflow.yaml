title: Check an invoice
instructions: You check a bakery's invoices against its orders.
runtime: { engine: archmax-harness, version: "3" }
mounts: { allow_always: [{ mount: orders, access: read }] }

states:
  check:
    triggers:
      manual:
        description: Checks one invoice, and asks a person whether to pay it.
        requires:
          - { name: key, type: string, description: The invoice's path in invoices/. }
          - { name: invoice, type: file }
    instructions: |
      Read the file in the variable invoice, and find its order in orders/orders.xlsx. Copy the invoice to
      scratchpad/invoice.pdf, and write in scratchpad/memo.md how the supplier and the total compare with the order's.
      If the list has no such order, raise unknown-order.
    transitions:
      - { to: approve, description: The supplier and the total are as ordered. }
      - { to: query, description: They are not. }

  approve:
    type: human
    title: Payment approval
    instructions: Should ${{key}} be paid?
    evidence: [scratchpad/memo.md, scratchpad/invoice.pdf]
    transitions:
      - { to: pay, type: approve, description: Pay it }
      - { to: query, type: reject, description: Do not pay it }

  pay:
    instructions: Append `${{key}}` and a line break to payments/approved.csv. Then say so.
    mounts: { allow: [{ mount: payments, access: read_write }] }
    tools:
      allow:
        - { tool: append_file, args: { file_path: payments/approved.csv, content: "${{key}}\n" } }
      forbid: [copy_file, move_file, remove_file]

  query:
    instructions: Say why the invoice is not paid.
