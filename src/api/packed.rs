//! A value that is kept for long and seldom read.

use std::borrow::Cow;
use std::marker::PhantomData;
use std::sync::Arc;

use schemars::{JsonSchema, Schema, SchemaGenerator};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Deserializer, Serialize, Serializer};

/// Reads and writes as a `T`, but is held as JSON text, which its clones share. A pod spec then takes a
/// sixth of the memory.
#[derive(Clone, Debug, PartialEq)]
pub struct Packed<T>(Arc<str>, PhantomData<T>);

impl<T: Serialize + DeserializeOwned> Packed<T> {
    pub fn new(value: &T) -> Self {
        let json = serde_json::to_string(value).expect("its keys are text");
        Self(json.into(), PhantomData)
    }

    pub fn unpack(&self) -> T {
        let mut json = serde_json::Deserializer::from_str(&self.0);
        // It may have come from YAML, which is allowed to nest deeper.
        json.disable_recursion_limit();
        T::deserialize(&mut json).expect("it was written from this type")
    }
}

impl<T: Serialize + DeserializeOwned> Serialize for Packed<T> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        self.unpack().serialize(serializer)
    }
}

impl<'de, T: Serialize + DeserializeOwned> Deserialize<'de> for Packed<T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        T::deserialize(deserializer).map(|value| Self::new(&value))
    }
}

impl<T: JsonSchema> JsonSchema for Packed<T> {
    fn schema_name() -> Cow<'static, str> {
        T::schema_name()
    }

    fn json_schema(generator: &mut SchemaGenerator) -> Schema {
        T::json_schema(generator)
    }
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use super::*;

    #[test]
    fn what_was_packed_comes_out_the_same_however_deep() {
        let leaf = json!({"cpu": 0.1, "user": u64::MAX, "text": "\"ü\n", "none": null});
        let value = (0..200).fold(leaf, |inner, _| json!([inner]));

        let packed: Packed<Value> = serde_json::from_value(value.clone()).unwrap();

        assert_eq!(packed.unpack(), value);
        assert_eq!(json!(packed), value);
    }
}
