<stylesheet xmlns="http://www.w3.org/1999/XSL/Transform" version="1.0">
  <include href="raw.xslt"/>
</stylesheet>
