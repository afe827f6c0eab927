<xsl:transform version="1.0" xmlns:xsl="http://www.w3.org/1999/XSL/Transform">
  <xsl:template match="line"><deep><xsl:call-template name="sign"/></deep></xsl:template>
</xsl:transform>
