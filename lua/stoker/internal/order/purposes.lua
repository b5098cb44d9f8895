-- Keys that keep the order's random streams apart from those of samples, whose keys are small.

return { SAMPLER = 1001, MULTISCALE = 1002 }
