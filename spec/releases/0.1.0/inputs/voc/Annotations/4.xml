<annotation>
<object><name>horse</name><bndbox><xmin>11</xmin><ymin>10</ymin><xmax>30</xmax><ymax>26</ymax></bndbox></object>
<object><name>cat</name><bndbox><xmin>16</xmin><ymin>11</ymin><xmax>36</xmax><ymax>29</ymax></bndbox></object>
</annotation>
