<stylesheet xmlns="http://www.w3.org/1999/XSL/Transform" version="1.0">
  <template match="/"><text disable-output-escaping="yes">&lt;</text></template> <!-- xslt -->
</stylesheet>
