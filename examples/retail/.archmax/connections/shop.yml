# The made-up shop in shop/. For a real one, put its url here in place of command and args.
version: 1
kind: mcp
command: go
args: [run, ./shop]
