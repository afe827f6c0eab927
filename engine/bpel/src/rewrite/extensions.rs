//! An extension activity that is not understood is an `empty` with its name and its links.

use tabane_xml::Document;

use super::{Writer, attributes_of};
use crate::syntax::Bpel;
use crate::{Finding, Sources};

/// Nothing if the process has none.
pub fn without_extension_activities(sources: &mut Sources, process: &Document) -> Option<String> {
    let (mut writer, mut done) = (Writer::new(), 0);
    for wrapper in process
        .root()
        .walk()
        .filter(|it| it.kind() == "extensionActivity")
    {
        let place = sources.place(wrapper);
        let inside: Vec<_> = wrapper
            .children()
            .filter(|it| it.kind() != "documentation")
            .collect();
        let (&[activity], None) = (&inside[..], wrapper.members().next()) else {
            let message = "<extensionActivity> holds one element of another namespace".to_owned();
            sources
                .findings
                .push(Finding::error(place, "structure", message));
            continue;
        };
        let message = format!(
            "the activity {} is not supported, and does nothing",
            activity.qname()
        );
        sources
            .findings
            .push(Finding::warning(place, "extension", message));
        writer.raw(&process.text()[done..wrapper.span().start]);
        let mut attributes = attributes_of(activity);
        attributes.retain(|(name, _)| matches!(*name, "name" | "suppressJoinFailure"));
        writer.start(wrapper, "empty", &attributes);
        for links in activity
            .members()
            .filter(|it| matches!(it.kind(), "sources" | "targets"))
        {
            writer.start(links, links.kind(), &[]);
            writer.content_of(links);
            writer.end();
        }
        writer.end();
        done = wrapper.span().end;
        writer.skip_to(process.position(done));
    }
    (done > 0).then(|| writer.text + &process.text()[done..])
}
