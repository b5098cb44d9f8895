<annotation>
<object><name>cat</name><bndbox><xmin>9</xmin><ymin>6</ymin><xmax>28</xmax><ymax>24</ymax></bndbox></object>
<object><name>dog</name><bndbox><xmin>14</xmin><ymin>7</ymin><xmax>34</xmax><ymax>27</ymax></bndbox></object>
<object><difficult>1</difficult><name>horse</name><bndbox><xmin>19</xmin><ymin>8</ymin><xmax>40</xmax><ymax>30</ymax></bndbox></object>
</annotation>
