title: Check a bank account
instructions: You guard Quayside Bakery against payments to the wrong account.

tools:
  allow_always: [read_file, grep]
skills:
  allow_always: [payables]

states:
  # It runs in a session of its own, and so never sees what the invoice says.
  compare:
    triggers:
      manual:
        description: Says whether an account is the one on file for a supplier.
        requires:
          - { name: supplier, type: string }
          - { name: iban, type: string }
        returns:
          - { name: on_file, type: boolean }
    instructions: |
      Find the supplier in skills/payables/assets/suppliers.csv. Set on_file to true only if its account there is the
      given iban, character for character, and otherwise to false. Then say what you found in one sentence.
    budget: { maxTurns: 6 }
