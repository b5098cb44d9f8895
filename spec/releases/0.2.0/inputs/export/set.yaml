train: images/train
names: [cat, dog]
kpt_shape: [2, 2]
