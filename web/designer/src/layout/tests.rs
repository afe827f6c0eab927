use super::*;
use crate::document::Kind;
use crate::document::tests::{example, random_edit};

fn check(document: &Document, seed: u64) -> usize {
    let scene = Scene::new(document);
    let solid: Vec<Rect> = scene
        .shapes
        .iter()
        .filter(|shape| shape.form != Form::Frame)
        .map(|shape| shape.rect)
        .collect();
    for (index, rect) in solid.iter().enumerate() {
        assert!(
            rect.x >= 0 && rect.right() <= scene.width && rect.bottom() <= scene.height,
            "seed {seed}"
        );
        assert!(
            solid[..index].iter().all(|other| !other.overlaps(*rect)),
            "seed {seed}: shapes overlap"
        );
    }
    let links = scene.links.iter().map(|(_, way)| way);
    for stretch in links
        .chain(scene.wires.iter().map(|wire| &wire.points))
        .flat_map(|points| points.windows(2))
    {
        let line = Rect::around(stretch);
        assert!(
            line.width == 0 || line.height == 0,
            "seed {seed}: {stretch:?} is slanted"
        );
        assert!(
            solid.iter().all(|rect| !rect.overlaps(line)),
            "seed {seed}: {stretch:?} runs through a shape"
        );
    }
    for node in document.nodes().filter(|node| !document.is_lane(node)) {
        assert!(
            scene.rect_of(node.key).is_some(),
            "seed {seed}: {} is not drawn",
            node.id()
        );
    }
    for gap in document.gaps() {
        assert_eq!(
            scene.gaps.iter().filter(|(drawn, _)| *drawn == gap).count(),
            1,
            "seed {seed}"
        );
    }
    assert_eq!(
        scene.links.len(),
        document
            .nodes()
            .filter(|node| node.kind == Kind::Link)
            .count(),
        "seed {seed}"
    );
    scene.links.len()
}

#[test]
fn everything_is_drawn_and_nothing_overlaps() {
    let mut links = 0;
    for seed in 0..40 {
        let (mut document, mut random) = (example(), fastrand::Rng::with_seed(seed));
        for _ in 0..150 {
            document =
                random_edit(&document, &mut random).map_or(document, |change| change.document);
        }
        links += check(&document, seed);
    }
    assert!(links > 20, "only {links} links were tried");
}

#[test]
fn steps_are_one_gap_apart_on_one_axis() {
    let document = example();
    let scene = Scene::new(&document);
    let [submit, review] =
        ["submit", "review"].map(|id| scene.rect_of(document.find(id).unwrap().key).unwrap());
    assert_eq!((submit.width, submit.height), (208, 56));
    assert_eq!(review.y - submit.bottom(), 32);
    assert_eq!(review.x + review.width / 2, submit.x + submit.width / 2);
}

#[test]
fn a_collapsed_block_is_one_card_and_keeps_its_links() {
    let document = crate::document::tests::linked();
    let key = |id| document.find(id).unwrap().key;
    let wrapped = document
        .wrap(&[key("checkBudget")], Kind::Scope.template())
        .unwrap();
    let arrange = |collapsed| {
        let collapsed = HashSet::from_iter([collapsed]);
        Scene::arranged(
            &wrapped.document,
            &Arrangement {
                collapsed,
                opening: None,
            },
        )
    };
    let scene = arrange(wrapped.select);
    assert_eq!(scene.rect_of(wrapped.select).unwrap().height, 56);
    assert_eq!(
        (scene.rect_of(key("checkBudget")), scene.links.len()),
        (None, 1)
    );
    assert!(arrange(key("review")).links.is_empty());
}

#[test]
fn every_gap_can_make_room_for_a_preview() {
    let document = example();
    let key = document.find("pay").unwrap().key;
    for gap in document.gaps() {
        let scene = Scene::arranged(
            &document,
            &Arrangement {
                opening: Some((gap, key)),
                ..Arrangement::default()
            },
        );
        let preview = scene.preview().unwrap();
        let mut others = scene
            .shapes
            .iter()
            .filter(|shape| **shape != preview && shape.form != Form::Frame);
        assert!(
            others.all(|shape| !shape.rect.overlaps(preview.rect)),
            "{gap:?}"
        );
    }
}
