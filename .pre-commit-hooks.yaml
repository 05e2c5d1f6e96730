- id: charter-check
  name: charter check
  description: Compile each changed spec, validate its data and run its examples.
  entry: charter check
  language: python
  files: \.charter$

- id: charter-fmt
  name: charter fmt
  description: Lay each changed spec out in the house style.
  entry: charter fmt
  language: python
  files: \.charter$
