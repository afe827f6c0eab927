<xsl:stylesheet version="1.0" xmlns:xsl="http://www.w3.org/1999/XSL/Transform">
  <xsl:import href="deep.xsl"/>
  <xsl:variable name="who" select="'base'"/>
  <xsl:attribute-set name="marks">
    <xsl:attribute name="a">base</xsl:attribute>
    <xsl:attribute name="b">base</xsl:attribute>
  </xsl:attribute-set>
  <xsl:template match="order" priority="9"><base who="{$who}"><xsl:apply-imports/></base></xsl:template>
  <xsl:template name="sign">base</xsl:template>
</xsl:stylesheet>
