title: Collect the day's invoices
instructions: You run the nightly batch of a bakery's accounts payable.
runtime: { engine: archmax-harness, version: "3" }
settings: { maxPtcCalls: 10000 } # one script makes a call for each file
mounts: { allow_always: [{ mount: invoices, access: read }] }

states:
  collect:
    triggers:
      manual:
      night: { type: schedule, cron: "0 2 * * *" }
    instructions: |
      Start the invoice workflow for each PDF in invoices/, with a path such as invoices/a.pdf as both key and invoice.
      A loop in archmax_eval suits many files. Then say how many were new.
    tools:
      allow:
        - tool: archmax_start_invoice
          when: # so that the model cannot give a file a second key
            - that: args.key == args.invoice
              else: The key is the file's path without a leading slash, such as invoices/a.pdf.
