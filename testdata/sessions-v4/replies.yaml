replies:
  - say: Noted.
