<annotation>
<object><name>horse</name><bndbox><xmin>8</xmin><ymin>4</ymin><xmax>27</xmax><ymax>23</ymax></bndbox></object>
<object><name>cat</name><bndbox><xmin>13</xmin><ymin>5</ymin><xmax>33</xmax><ymax>26</ymax></bndbox></object>
</annotation>
