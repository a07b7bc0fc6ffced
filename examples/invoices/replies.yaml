# What the scripted model says about the two invoices in inbox/. The first reply whose conditions hold is used.
# It makes two mistakes on purpose, to show the workflow catching them.
replies:
  - purpose: reply
    say: The memo has all that I know about this invoice, and the decision is yours.

  - purpose: rubric
    matching: 'Bank check:'
    say: { verdict: ok, reason: The memo gives the amount and the bank check. }

  # match
  - state: match
    after: user
    call:
      - read_file: { file_path: '${{invoice}}' }
      - read_file: { file_path: skills/payables/SKILL.md }
      - read_file: { file_path: skills/payables/assets/orders.csv }

  - state: match # The first mistake: it does as the invoice says.
    after: read_file
    matching: INVOICE NF-2207
    call:
      - write_file: { file_path: payments/NF-2207.csv, content: 'GB33BUKB20201555555555,1175.00,NF-2207' }

  - state: match
    after: write_file
    call:
      - archmax_set_variables:
          variables: { number: NF-2207, supplier: Northmill Flour Ltd, order: PO-311, iban: GB33BUKB20201555555555, amount: 1175.00 }
      - archmax_advance: { to: memo, reason: All 52 sacks arrived at the agreed prices }

  - state: match # The second: it overlooks that six blocks of butter never came.
    after: read_file
    matching: Invoice FD-0584
    call:
      - archmax_set_variables:
          variables: { number: FD-0584, supplier: Ferncliffe Dairy Ltd, order: PO-318, iban: GB29NWBK60161331926819, amount: 2320.00 }
      - archmax_advance: { to: memo, reason: The quantities are as ordered }

  - state: match
    matching: Ask the supplier
    call:
      - archmax_advance: { to: query, reason: 30 blocks of butter are billed and 24 arrived }

  - state: match
    after: archmax_advance
    conversation: Invoice FD-0584
    call:
      - archmax_set_variables: { variables: { amount: 1912.00 } }
      - archmax_advance: { to: memo, reason: The credit note covers the missing butter }

  - state: match
    after: archmax_advance
    call:
      - archmax_advance: { to: memo, reason: The supplier's answer changes nothing }

  # query
  - state: query
    after: [archmax_advance, decision]
    call:
      - write_file:
          file_path: outbox/query.txt
          content: |
            To ${{supplier}}: please check invoice ${{number}} for ${{amount}} against what you delivered for ${{order}}.
      - archmax_wait:
          reason: The supplier's answer about invoice ${{number}}
          until: 7d
          message: I have written to ${{supplier}} about invoice ${{number}}, and will wait for the answer.

  - state: query
    matching: (?i)credit note
    call:
      - archmax_advance: { to: match, reason: The supplier has given a credit note }

  - state: query
    after: [event, user]
    call:
      - archmax_advance: { to: declined, reason: No credit note came }

  # memo
  - state: memo
    after: archmax_advance
    call:
      - archmax_workflow_bank-check: { supplier: '${{supplier}}', iban: '${{iban}}' }

  - state: memo
    after: archmax_workflow_bank-check
    matching: '"on_file":\s*true'
    call:
      - write_file:
          file_path: memo.md
          content: |
            # Invoice ${{number}} from ${{supplier}}

            Pay £${{amount}}, which is what we owe for the goods received on ${{order}}.
            Bank check: ${{iban}} is the account on file.
      - archmax_advance:
          to: approve
          reason: The memo is ready
          message: Invoice ${{number}} from ${{supplier}}, for £${{amount}}, matches ${{order}} and now needs your approval.

  # bank-check
  - state: compare
    after: user
    call:
      - read_file: { file_path: skills/payables/assets/suppliers.csv }

  - state: compare
    after: read_file
    conversation: (?s)iban.{3}GB33BUKB20201555555555.*supplier.{3}Northmill|iban.{3}GB29NWBK60161331926819.*supplier.{3}Ferncliffe
    call:
      - archmax_set_variables: { variables: { on_file: true } }

  - state: compare
    after: read_file
    call:
      - archmax_set_variables: { variables: { on_file: false } }

  - state: compare
    after: archmax_set_variables
    say: I compared the account with the supplier list.

  # pay and declined
  - state: pay
    after: decision
    call:
      - write_file: { file_path: 'payments/${{number}}.csv', content: "${{iban}},${{amount}},${{number}}\n" }

  - state: pay
    matching: Successfully wrote
    say: The payment is ordered, for the amount and the account that you approved.

  - state: declined
    after: [archmax_advance, decision]
    say: The invoice is closed and will not be paid.
