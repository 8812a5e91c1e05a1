//! Changes to JSON that leave it valid, which changes to its bytes seldom do.

use fastrand::Rng;
use serde_json::Value;

const EDGES: [u64; 12] =
    [0, 1, 3, 8, 255, 1024, 4097, 65536, 1 << 31, u32::MAX as u64, 1 << 63, u64::MAX];

pub fn mutate(root: &mut Value, random: &mut Rng) {
    let mut places = Vec::new();
    list(root, String::new(), &mut places);
    let place = &places[random.usize(..places.len())];
    // A member of the same name elsewhere has a fitting type.
    let name = |place: &str| place.rsplit('/').next().map(str::to_owned);
    let namesakes = Vec::from_iter(places.iter().filter(|other| name(other) == name(place)));
    let other = root.pointer(namesakes[random.usize(..namesakes.len())]).cloned();
    let Some(value) = root.pointer_mut(place) else { return };
    match (value, random.u8(..4)) {
        (Value::Bool(flag), _) => *flag = !*flag,
        (value @ Value::Number(_), 0) => {
            *value = value.as_u64().unwrap_or(0).wrapping_add_signed(random.i64(-8..=8)).into();
        }
        (value @ Value::Number(_), 1 | 2) => *value = EDGES[random.usize(..EDGES.len())].into(),
        (Value::Array(items), 0) if !items.is_empty() => {
            items.remove(random.usize(..items.len()));
        }
        (Value::Array(items), 1) if !items.is_empty() => {
            items.insert(random.usize(..=items.len()), items[random.usize(..items.len())].clone());
        }
        (Value::String(text), 0) => text.clear(),
        (value, 2) if random.bool() => *value = Value::Null,
        (value, _) => *value = other.unwrap_or_default(),
    }
}

/// Adds the JSON pointer of `value`, and of all that it holds.
fn list(value: &Value, place: String, places: &mut Vec<String>) {
    match value {
        Value::Array(items) => {
            (0..).zip(items).for_each(|(at, item)| list(item, format!("{place}/{at}"), places));
        }
        Value::Object(members) => {
            members.iter().for_each(|(name, it)| list(it, format!("{place}/{name}"), places));
        }
        _ => {}
    }
    places.push(place);
}
