//! The promises of the raw encoder and decoder. `tests/encoder` calls every generated method.
#![cfg(all(feature = "encoder", feature = "assembly"))]

mod decoder;
mod encoder;

use spirvgen::binary::{Decoder, Encoder, Id};
use spirvgen::spirv::*;

fn ops(words: &[u32]) -> Vec<Op> {
    Decoder::new(words).unwrap().map(|instruction| instruction.unwrap().op).collect()
}

/// A valid compute shader, written in about the reverse of the order that its sections need.
fn shader() -> Vec<u32> {
    let mut encoder = Encoder::new(Version::V1_3);
    let void = encoder.type_void();
    let signature = encoder.type_function(void, &[]);
    let main = encoder.function(void, FunctionControl::None, signature);
    encoder.label();
    let float = encoder.type_float(32);
    let [local, private] = [StorageClass::Function, StorageClass::Private].map(|class| {
        let pointer = encoder.type_pointer(class, float);
        encoder.variable(pointer, class)
    });
    let two = encoder.constant(float, 2.0_f32);
    let root = encoder.glsl().sqrt(float, two);
    let sine = encoder.glsl().sin(float, root);
    encoder.store_with(local, sine, (MemoryAccess::Aligned, 4));
    let exit: Id = encoder.id();
    encoder.branch(exit);
    encoder.defining(exit).label();
    encoder.return_();
    encoder.function_end();
    encoder.decorate(private, Decoration::RelaxedPrecision);
    encoder.module_processed("tested");
    encoder.name(main, "main");
    encoder.source(SourceLanguage::GLSL, 450);
    encoder.execution_mode_with(main, ExecutionMode::LocalSize, [64, 1, 1]);
    encoder.entry_point(ExecutionModel::GLCompute, main, "main", &[]);
    encoder.memory_model(AddressingModel::Logical, MemoryModel::GLSL450);
    encoder.extension("SPV_KHR_storage_buffer_storage_class");
    encoder.capability(Capability::Shader);
    encoder.finish().unwrap()
}
