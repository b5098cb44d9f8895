path: .
train: &t [images, "b c"]
val: *t
kpt_shape: [2, 3]
names:
  0: cat
  1: dog
download: |
  text
