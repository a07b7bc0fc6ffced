title: A changed account is not on file
description: The supplier is known, but the account belongs to another.
variables: { supplier: Northmill Flour Ltd, iban: GB29NWBK60161331926819 }
steps:
  - send: Check this account.
  - succeeded: true
  - variables: { expect: { on_file: false } }
