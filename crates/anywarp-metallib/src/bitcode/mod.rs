//! A module as the bitcode of LLVM 14, with typed pointers.
//!
//! What is written means what the module means. Only hints are left out: the names of locals,
//! metadata attached to instructions and globals, line tables, `tail`, `dso_local`, lifetime
//! markers, assumptions, and the attributes and flags that LLVM has gained since. Anything else
//! that LLVM 14 or AIR lacks, such as atomic instructions, is an error.

mod attributes;
mod body;
mod codes;
mod constants;
mod instructions;
mod metadata;
mod stream;
mod symbols;
mod types;

use anywarp_llvm::Module;

use crate::{Error, refuse};
use attributes::Attributes;
use codes::{block, identification, module, string_table};
use constants::Constants;
use metadata::Metadata;
use stream::{Stream, characters};
use types::Types;

/// The tables that grow while a module is read, and are written before what refers to them.
struct Writer<'c> {
    types: Types<'c>,
    constants: Constants<'c>,
    attributes: Attributes,
}

/// The contents of an `.air` file. `source` must be valid, as [`Module::verify`] has it.
pub fn bitcode(source: &Module<'_>) -> Result<Vec<u8>, Error> {
    if !source.aliases().is_empty() || source.has_ifuncs() {
        return refuse("an alias");
    }
    if source.has_top_level_assembly() {
        return refuse("assembly");
    }
    let mut functions = source.functions();
    functions.retain(|&function| !symbols::is_omitted(function));
    let globals = [source.globals(), functions.clone()].concat();
    let mut writer = Writer {
        types: Types::default(),
        constants: Constants::new(&globals),
        attributes: Attributes::default(),
    };
    let mut names = Vec::new();
    let symbols = globals.iter().map(|&global| writer.symbol(global, &mut names));
    let symbols = symbols.collect::<Result<Vec<_>, _>>()?;
    let metadata = Metadata::collect(source, &mut writer)?;
    let definitions = functions.into_iter().filter(|function| !function.is_declaration());
    let bodies = definitions.map(|function| instructions::encode(function, &mut writer));
    let bodies = bodies.collect::<Result<Vec<_>, _>>()?;

    let mut stream = Stream::default();
    stream.fixed(u32::from_le_bytes(*b"BC\xc0\xde").into(), 32);
    // Apple's compiler names no producer either.
    stream.block(block::IDENTIFICATION, |stream| {
        stream.record(identification::PRODUCER, &[]);
        stream.record(identification::EPOCH, &[0]);
    });
    stream.block(block::MODULE, |stream| {
        // Version 2 has relative operands, and names in a string table.
        stream.record(module::VERSION, &[2]);
        writer.types.write(stream);
        writer.attributes.write(stream);
        stream.record(module::TRIPLE, &characters(source.triple()));
        stream.record(module::DATA_LAYOUT, &characters(source.layout_text()));
        stream.record(module::SOURCE_NAME, &characters(source.source_name()));
        symbols.iter().for_each(|(code, operands)| stream.record(*code, operands));
        writer.constants.write(stream);
        metadata.write(stream);
        bodies.iter().for_each(|body| body.write(stream, writer.constants.end()));
    });
    stream.block(block::STRING_TABLE, |stream| stream.blob_record(string_table::BLOB, &[], &names));
    wrap(&stream.finish())
}

/// Adds the header that bitcode has on Apple's systems, and pads the whole to 16 bytes.
fn wrap(bitcode: &[u8]) -> Result<Vec<u8>, Error> {
    const MAGIC: u32 = 0x0b17_c0de;
    const HEADER_BYTES: u32 = 20;
    const ANY_PROCESSOR: u32 = u32::MAX;
    let Ok(size) = u32::try_from(bitcode.len()) else { return refuse("a module of 4 GiB") };
    let header = [MAGIC, 0, HEADER_BYTES, size, ANY_PROCESSOR].map(u32::to_le_bytes);
    let mut file = [header.as_flattened(), bitcode].concat();
    file.resize(file.len().next_multiple_of(16), 0);
    Ok(file)
}
