use tabane_wsdl::DataType::{self, Element, Type};
use tabane_wsdl::Services;
use tabane_xpath::Tree;

use crate::{files_of, name, schema, shop};

fn validate(services: &Services, of: &DataType, xml: &str) -> Result<(), String> {
    services
        .schemas
        .validate(of, Tree::parse(xml).unwrap().element())
}

fn services_of(content: &str) -> Services {
    let services = Services::load(["a.xsd"], &files_of(&[("a.xsd", schema("urn:a", content))]));
    assert_eq!(services.problems, []);
    services
}

#[test]
fn validates_across_namespaces() {
    let (services, order) = (shop(), Element(name("{urn:shop}order")));
    let bank = "<p:bank rank='3'><name xmlns=''>n</name><country xmlns=''>JP</country><founded xmlns=''>2001-02-03</founded></p:bank>";
    let check = |content: String| {
        validate(
            &services,
            &order,
            &format!("<order xmlns='urn:shop' xmlns:p='urn:parties'>{content}</order>"),
        )
    };
    for rest in [
        "<item/>",
        "<item/><x xmlns='urn:x'/>",
        &format!("<item/>{bank}"),
    ] {
        assert_eq!(check(format!("{bank}{rest}")), Ok(()), "{rest}");
    }
    for (content, error) in [
        (bank.to_owned(), "{urn:shop}item"),
        (bank.to_owned() + &"<item/>".repeat(4), "{urn:shop}item"),
        (
            bank.to_owned() + "<item/><receipt>1</receipt>",
            "{urn:shop}receipt",
        ),
        (bank.replace("p:bank", "p:party") + "<item/>", "abstract"),
        (bank.replace("'3'", "'10'") + "<item/>", "10"),
        (bank.replace("JP", "jp") + "<item/>", "jp"),
        (
            bank.replace("<name xmlns=''>", "<name>") + "<item/>",
            "name",
        ),
    ] {
        let found = check(content).unwrap_err();
        assert!(found.contains(error), "{found}");
    }
    let other = validate(&services, &order, "<receipt xmlns='urn:shop'>1</receipt>");
    assert_eq!(
        other.unwrap_err(),
        "{urn:shop}receipt cannot stand for the element {urn:shop}order"
    );
}

#[test]
fn validates_typed_values_whatever_holds_them() {
    let services = shop();
    let company = "<name/><country>JP</country><founded>2001-02-03</founded></v>";
    let typed = "<v rank='4' xmlns:i='http://www.w3.org/2001/XMLSchema-instance' xmlns:q='urn:parties' i:type='q:Company'>";
    for (of, good, bad) in [
        (
            "{http://www.w3.org/2001/XMLSchema}int",
            "<v>1</v>",
            "<v>1.5</v>",
        ),
        ("{urn:parties}Digit", "<v>9</v>", "<v>2</v>"),
        ("{urn:parties}Digits", "<v>3 4</v>", "<v>3 x</v>"),
        (
            "{urn:parties}Party",
            &format!("{typed}{company}"),
            &format!("<v rank='4'>{company}"),
        ),
    ] {
        assert_eq!(validate(&services, &Type(name(of)), good), Ok(()));
        assert!(validate(&services, &Type(name(of)), bad).is_err(), "{bad}");
    }
}

#[test]
fn validates_groups_keys_and_qualified_attributes() {
    let services = services_of(
        "<element name='list'><complexType><group ref='t:a' maxOccurs='2'/><attributeGroup ref='t:marks'/></complexType>
           <unique name='once'><selector xpath='item'/><field xpath='@id'/></unique></element>
         <group name='a'><sequence><group ref='t:b'/></sequence></group>
         <group name='b'><sequence><element name='item'><complexType><attribute name='id'/></complexType></element></sequence></group>
         <attributeGroup name='marks'><attribute ref='t:mark' use='required'/><attribute ref='xml:lang'/></attributeGroup>
         <attribute name='mark' type='int'/>",
    );
    let check = |attributes: &str, items: &str| {
        let xml = format!("<t:list xmlns:t='urn:a' {attributes}>{items}</t:list>");
        validate(&services, &Element(name("{urn:a}list")), &xml)
    };
    assert_eq!(
        check("t:mark='1' xml:lang='ja'", "<item id='1'/><item id='2'/>"),
        Ok(())
    );
    assert!(check("t:mark='1'", "<item id='1'/><item id='1'/>").is_err());
    assert!(check("t:mark='1'", "<item/><item/><item/>").is_err());
    assert!(check("t:mark='1'", "").is_err());
    assert!(check("t:mark='x'", "<item/>").is_err());
    assert!(check("mark='1'", "<item/>").is_err());
}

#[test]
fn validates_derived_types_with_all_that_they_inherit() {
    let derived = |content: &str, kind: &str, own: &str| {
        format!("<{content}><{kind} base='t:Middle'>{own}</{kind}></{content}>")
    };
    let extension = |own| derived("complexContent", "extension", own);
    for (base, own, good, bad) in [
        (
            "<choice><element name='a'/><element name='b'/></choice>",
            extension("<choice><element name='c'/></choice>"),
            "<b/><c/>",
            "<c/>",
        ),
        (
            "<all><element name='a'/><element name='b'/></all>",
            extension("<attribute name='x'/>"),
            "<b/><a/>",
            "<b/>",
        ),
        (
            "<sequence minOccurs='0'><choice><element name='a'/></choice><element name='b'/></sequence>",
            extension(""),
            "",
            "<b/>",
        ),
        (
            "<complexContent mixed='true'><restriction base='anyType'/></complexContent>",
            extension(""),
            "text",
            "<a/>",
        ),
        (
            "<simpleContent><extension base='int'/></simpleContent>",
            derived("simpleContent", "restriction", "<maxInclusive value='5'/>"),
            "5",
            "6",
        ),
    ] {
        let content = if own.starts_with("<simple") {
            "simpleContent"
        } else {
            "complexContent"
        };
        let services = services_of(&format!(
            "<complexType name='Base'>{base}</complexType><complexType name='Last'>{own}</complexType>
             <complexType name='Middle'><{content}><extension base='t:Base'/></{content}></complexType>"
        ));
        let check = |it| {
            validate(
                &services,
                &Type(name("{urn:a}Last")),
                &format!("<v>{it}</v>"),
            )
        };
        assert_eq!(check(good), Ok(()), "{base}");
        assert!(check(bad).is_err(), "{base}");
    }
}

#[test]
fn validates_against_a_redefinition() {
    let restriction = |base, facet| {
        format!(
            "<simpleType name='T'><restriction base='{base}'><{facet}/></restriction></simpleType>"
        )
    };
    let redefine = format!(
        "<redefine schemaLocation='old.xsd'>{}</redefine>",
        restriction("t:T", "maxInclusive value='5'")
    );
    let files = files_of(&[
        (
            "old.xsd",
            schema("urn:a", &restriction("int", "minInclusive value='3'")),
        ),
        ("new.xsd", schema("urn:a", &redefine)),
    ]);
    let services = Services::load(["new.xsd"], &files);
    let is_valid = |n| validate(&services, &Type(name("{urn:a}T")), &format!("<v>{n}</v>")).is_ok();
    assert_eq!([2, 3, 5, 6].map(is_valid), [false, true, true, false]);
}

#[test]
fn survives_schemas_that_contain_themselves() {
    let services = services_of(
        "<group name='g'><sequence><group ref='t:g'/><group ref='t:g'/></sequence></group>
         <complexType name='T'><group ref='t:g'/></complexType>",
    );
    let of = Type(name("{urn:a}T"));
    assert!(
        validate(&services, &of, "<v/>")
            .unwrap_err()
            .contains("groups contain themselves")
    );
    assert_eq!(services.schemas.sample(&of, &name("v")).to_xml(), "<v/>");
    for kind in [
        "simpleType name='T'><restriction base='t:T'/></simpleType",
        "simpleType name='T'><list itemType='t:T'/></simpleType",
    ] {
        let services = services_of(&format!("<{kind}>"));
        let sample = services.schemas.sample(&of, &name("v"));
        assert_eq!(sample.element().local_name(), "v");
        _ = services.schemas.validate(&of, sample.element());
    }
}

#[test]
fn samples_of_messages_are_valid() {
    let services = shop();
    for message in services.messages.values() {
        for (part, (_, xml)) in message.parts.iter().zip(services.sample(message)) {
            assert_eq!(validate(&services, &part.content, &xml), Ok(()), "{xml}");
        }
    }
    let question = services.sample(&services.messages[&name("{urn:shop}question")]);
    let party = "<name>text</name><country>AA-111</country>";
    assert_eq!(
        question[0].1,
        format!("<who rank=\"3\">{party}<parent rank=\"3\">{party}</parent></who>")
    );
}

#[test]
fn samples_of_types_are_valid() {
    let built_in = "string token Name NCName ID NMTOKENS language boolean decimal double negativeInteger unsignedByte duration \
        dateTime time date gYearMonth gYear gMonthDay gDay gMonth hexBinary base64Binary anyURI QName anyType";
    let built_in = built_in
        .split_whitespace()
        .map(|it| format!("<element name='e' type='{it}'/>"));
    let restricted = [
        ("string", "<length value='9'/>"),
        ("string", "<maxLength value='2'/>"),
        ("string", "<enumeration value='a &amp; b'/>"),
        (
            "string",
            r"<pattern value='(\+81|0)[^a-z\d]\p{Lu}{2,}[x-z-[x]]\.'/>",
        ),
        ("string", "<pattern value='[0-9]*'/><minLength value='5'/>"),
        (
            "decimal",
            "<minExclusive value='0'/><maxExclusive value='1'/>",
        ),
        ("int", "<maxExclusive value='-4'/>"),
        ("date", "<maxInclusive value='1999-12-31'/>"),
        ("base64Binary", "<length value='5'/>"),
    ];
    let restricted = restricted.map(|(base, facets)| {
        format!("<element name='e'><simpleType><restriction base='{base}'>{facets}</restriction></simpleType></element>")
    });
    let complex = [
        "<simpleContent><extension base='int'><attribute name='a' fixed='x'/></extension></simpleContent>",
        "<choice><element ref='t:e'/><element name='end'/></choice>",
        "<sequence minOccurs='3' maxOccurs='4'><element name='a'/><any namespace='##other' processContents='skip'/></sequence>",
        "<all><element name='a' type='t:Shape'/><element name='b' minOccurs='0' maxOccurs='0'/></all>",
    ];
    let complex = complex.map(|it| {
        format!(
            "<element name='e'><complexType>{it}</complexType></element><complexType name='Shape' abstract='true'/>
             <complexType name='Dot'><complexContent><extension base='t:Shape'><attribute name='x' use='required'/></extension></complexContent></complexType>"
        )
    });
    for content in built_in.chain(restricted).chain(complex) {
        let (services, of) = (services_of(&content), Element(name("{urn:a}e")));
        let sample = services.schemas.sample(&of, of.name()).to_xml();
        assert_eq!(
            validate(&services, &of, &sample),
            Ok(()),
            "{content}\n{sample}"
        );
    }
}
