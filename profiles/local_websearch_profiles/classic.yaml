schema: 1
name: classic
description: Reads pages as the TypeScript server did, with readabilipy and then markdownify.
extends: v1

extractors: [readability, markdownify, whole]
options:
  readability: {writer: markdownify}
