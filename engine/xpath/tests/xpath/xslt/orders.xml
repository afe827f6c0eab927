<?note first?>
<orders xmlns:p="urn:p" xmlns:unused="urn:unused">
  <order id="A7" customer="Sato" p:rush="yes">
    <line sku="pen" price="1.5" count="10"/>
    <line sku="ink" price="1234.567" count="2">blue &amp; <b>black</b></line>
    <!-- checked -->
  </order>
  <order id="B2" customer="abe" xml:space="preserve">
    <line sku="pen" price="1.5" count="3"/>
    <p:note xmlns="urn:d"><text>a,b,,c</text> </p:note>
  </order>
  <order id="C1" customer="Sato" xml:id="last">
    <line sku="pad" price="free" count="1"/>
    <line sku="ink" price="-0.25" count="1"/>
    <line sku="鉛筆" price="80" count="12"/>
  </order>
</orders>
