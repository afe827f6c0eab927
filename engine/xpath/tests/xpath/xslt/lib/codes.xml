<codes><code sku="pen">P</code><code sku="ink">I</code></codes>
