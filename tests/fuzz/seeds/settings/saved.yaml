---
# a comment
IDG_MODE: "hybrid"
abs-mem: 4
mem: 50
gridder: ~
