<annotation>
<object><name>dog</name><bndbox><xmin>10</xmin><ymin>8</ymin><xmax>29</xmax><ymax>25</ymax></bndbox></object>
</annotation>
