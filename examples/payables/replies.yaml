# What the scripted model says. It cannot read, so it does its work in archmax_eval. The first reply whose conditions hold is used.
replies:
  - purpose: reply
    say: The memo compares the invoice with its order, and the decision is yours.

  # nightly
  - state: collect
    after: user
    call:
      - archmax_eval:
          code: |
            const found = await tools.glob({ pattern: "*.pdf", path: "invoices" });
            const paths = found.split("\n").filter((line) => line.endsWith(".pdf")).map((line) => line.slice(1));
            let started = 0;
            for (const path of paths) {
              if (JSON.parse(await tools.archmaxStartInvoice({ key: path, invoice: path })).started) started++;
            }
            started + " new of " + paths.length;

  - state: collect
    matching: '\b0 new of'
    say: There are no new invoices.

  - state: collect
    matching: ' new of '
    say: Each new invoice has a session of its own.

  # invoice
  - state: check
    after: user
    call:
      - copy_file: { source: '${{invoice}}', destination: scratchpad/invoice.pdf }
      - archmax_eval:
          code: |
            const invoice = await tools.readFile({ file_path: "scratchpad/invoice.pdf" });
            const field = (name) => invoice.match(new RegExp(name + ": *(.+)"))[1].trim();
            const list = await tools.readFile({ file_path: "orders/orders.xlsx" });
            const order = list.split("\n").map((row) => row.split("\t")).find((cells) => cells[0] === field("Order"));
            const memo = order && [
              "Order " + order[0],
              "Invoiced: " + field("Total") + " by " + field("Supplier"),
              "Ordered: " + order[2] + " from " + order[1],
            ];
            if (memo) await tools.writeFile({ file_path: "scratchpad/memo.md", content: memo.join("\n\n") });
            "Finding: " + (!order ? "no order" : order[1] === field("Supplier") && Number(order[2]) === Number(field("Total")) ? "as ordered" : "differs");

  - state: check
    matching: 'Finding: as ordered'
    call: [{ archmax_advance: { to: approve, reason: The supplier and the total are as ordered } }]

  - state: check
    matching: 'Finding: differs'
    call: [{ archmax_advance: { to: query, reason: The invoice differs from its order } }]

  - state: check
    matching: 'Finding: no order'
    call: [{ archmax_raise: { code: unknown-order, reason: The list has no such order. } }]

  - state: pay
    after: decision
    call: [{ append_file: { file_path: payments/approved.csv, content: "${{key}}\n" } }]

  - state: pay
    matching: Appended
    say: The invoice is on the list of payments.

  - state: query
    say: The invoice is not paid. The memo compares it with its order.
