//! Uses what release 1.4.357 adds and the names that it turns into aliases, and prints a module.

use spirvgen::assembly::{AssembleOptions, assemble, disassemble};
use spirvgen::binary::{Decoder, Encoder, Id};
use spirvgen::spirv::{Capability, ExecutionModel, Op, Version};
use spirvgen::{Module, Target, Type};

fn main() -> spirvgen::Result<()> {
    assert_eq!(Op::ControlBarrierArriveINTEL, Op::ControlBarrierArriveEXT);
    assert_eq!(Capability::RayTracingOpacityMicromapEXT, Capability::RayTracingOpacityMicromapKHR);

    let mut encoder = Encoder::new(Version::V1_6);
    let id = Id(1);
    encoder.bitcast_extract_ext(id, id, id);
    encoder.control_barrier_arrive_intel(id, id, id);
    encoder.hit_object_record_from_query_ext(id, id, id, id);
    let words = encoder.finish()?;
    let ops = Decoder::new(&words)?.map(|instruction| Ok(instruction?.op)).collect::<spirvgen::Result<Vec<_>>>()?;
    assert_eq!(ops, [Op::BitcastExtractEXT, Op::ControlBarrierArriveEXT, Op::HitObjectRecordFromQueryEXT]);

    let mut module = Module::new();
    let mut main = module.function("main", Type::VOID);
    let (bits, offset) = (main.u32(0x3F80_0000), main.u32(0));
    main.bitcast_extract_ext(Type::F32, bits, offset);
    main.ret();
    let main = main.id();
    module.add_entry_point(ExecutionModel::Vertex, main, "main", &[]);

    let words = module.compile(&Target::SPV_1_6)?.words().to_vec();
    let listing = disassemble(&words, &Default::default())?;
    let assembled = assemble(&listing, &AssembleOptions::default())?;
    let reread: Module = spirvgen::lift::lift(&assembled)?.to_string().parse()?;
    assert_eq!(reread.compile(&Target::SPV_1_6)?.words(), words);
    assert!(module.compile(&Target::SPV_1_6.without(Capability::BitcastExtractEXT)).is_err());
    print!("{listing}");
    Ok(())
}
